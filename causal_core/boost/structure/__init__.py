"""What equations on the past alone cannot show: effects within a step, and hidden drivers."""
