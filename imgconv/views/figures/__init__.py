"""Sheets, figures, marked pictures and animations."""
