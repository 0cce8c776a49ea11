"""Rebuilding the artifacts. Only the modules that fit a model import torch."""
