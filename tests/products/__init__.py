"""Tests against the real agent products. Start them with `just test-products`."""
