"""Runs and results as self-contained HTML pages."""

from robopg.report.offline import write_result
from robopg.report.page import write_report

__all__ = ["write_report", "write_result"]
