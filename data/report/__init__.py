"""A result as a page or a picture."""

from causal_core.data.report.rendering import graph_svg

__all__ = ["graph_svg"]
