"""The student: a small U-Net that works at a half to an eighth of the resolution."""

import torch
from torch import nn
from torch.nn import functional

from satquery.methods.cover_inputs import COMPONENTS, CONDITIONS, COVERS

HALF, QUARTER, EIGHTH, FEATURES = 32, 64, 96, 16  # channels


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride) // 2
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs))


def _doubled(planes: torch.Tensor, mode: str) -> torch.Tensor:
    return functional.interpolate(planes, scale_factor=2.0, mode=mode)


class Student(nn.Module):
    """Every layer is local, and together they see no further than `REACH`, so windows leave no seams."""

    def __init__(self) -> None:
        super().__init__()
        self.condition = nn.Sequential(nn.Linear(CONDITIONS, 32), nn.ReLU(), nn.Linear(32, HALF + QUARTER + EIGHTH))
        self.stem = _convolution(COMPONENTS + 1, HALF, 4, 2)
        self.half_block = _convolution(HALF, HALF, 3)
        self.to_quarter = _convolution(HALF, QUARTER, 2, 2)
        self.quarter_block = nn.Sequential(
            _convolution(QUARTER, QUARTER, 3), nn.ReLU(), _convolution(QUARTER, QUARTER, 3)
        )
        self.to_eighth = _convolution(QUARTER, EIGHTH, 2, 2)
        self.eighth_block = nn.Sequential(_convolution(EIGHTH, EIGHTH, 3), nn.ReLU(), _convolution(EIGHTH, EIGHTH, 1))
        self.from_eighth = _convolution(EIGHTH, QUARTER, 1)
        self.merge = _convolution(QUARTER, QUARTER, 3)
        self.from_quarter = _convolution(QUARTER, HALF, 1)
        self.skip = _convolution(HALF, HALF, 1)
        self.features = _convolution(HALF, FEATURES, 1)
        self.head = nn.Conv2d(FEATURES, len(COVERS), 1)
        self.detail = nn.Conv2d(COMPONENTS + 1, len(COVERS), 1, bias=False)  # sharpens edges to single pixels
        nn.init.zeros_(self.detail.weight)

    def forward(self, planes: torch.Tensor, conditions: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits, and features at half the resolution."""
        shifts = self.condition(conditions)[:, :, None, None].split([HALF, QUARTER, EIGHTH], 1)
        half = (self.stem(planes) + shifts[0]).relu()
        half = (self.half_block(half) + half).relu()
        quarter = (self.to_quarter(half) + shifts[1]).relu()
        quarter = (self.quarter_block(quarter) + quarter).relu()
        eighth = (self.to_eighth(quarter) + shifts[2]).relu()
        eighth = (self.eighth_block(eighth) + eighth).relu()
        # Bilinear would be smoother here, but reach too far.
        quarter = self.merge((_doubled(self.from_eighth(eighth), "nearest") + quarter).relu()).relu()
        half = (self.skip(half) + _doubled(self.from_quarter(quarter), "bilinear")).relu()
        features = self.features(half)
        return _doubled(self.head(features), "bilinear") + self.detail(planes), features
