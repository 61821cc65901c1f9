"""Sheets, marked pictures and animations, as images."""
