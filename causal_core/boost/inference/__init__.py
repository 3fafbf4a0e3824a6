"""From equations to links: score tests, strengths, curves and verdicts."""
