"""The default method: orthogonal boosting on groups of lagged columns, with robust score tests."""
