"""Distilling the cover network from Dynamic World."""
