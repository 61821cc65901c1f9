"""What `explain`, `match` and `learn` work out."""
