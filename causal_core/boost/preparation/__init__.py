"""From series to stationary variables: screening, and the deterministic terms taken out."""
