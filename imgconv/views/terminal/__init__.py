"""Tables, previews and reports in the terminal."""
