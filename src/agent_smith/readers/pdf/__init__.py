"""PDF: text in reading order with its headings and tables, and OCR for scanned pages."""

from agent_smith.readers.pdf.pages import read

__all__ = ["read"]
