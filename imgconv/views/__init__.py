"""Numbers to something to look at: tables, previews, sheets, animations and the explorer page."""
