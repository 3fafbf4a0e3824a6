"""The root causes of an incident: the series whose own equations broke, and broke first."""
