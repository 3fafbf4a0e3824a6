"""From a user's frame to ordered numeric rows: time order, gaps, panels and odd columns."""
