"""What authors write, as frozen records."""
