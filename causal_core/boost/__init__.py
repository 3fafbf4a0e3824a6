"""The default method: orthogonal boosting on blocks of lagged columns, with robust score tests."""
