"""BarkNet-Lite (arXiv 2609.07600): a texture pathway of four stages beside a colour pathway."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from barkid.training.recipe import Network

STEM_CHANNELS = 24
STAGE_WIDTHS = {1: 24, 2: 48, 3: 96, 4: 192}
COLOUR_CHANNELS = 48
# After which stage the colour pathway joins: channels it adds, and how far it is pooled.
FUSIONS = {2: (48, 2), 4: (192, 4)}
# oneDNN's bf16 kernel gives wrong weight gradients, or crashes, for dilated convolutions on
# maps wider than this (seen in PyTorch 2.14). tests/test_network.py checks both sides of it.
WIDEST_DILATED_BF16 = 28


def _by_position(x: Tensor) -> Tensor:
    """Channels last. Reducing this view keeps gradients in that order, which is much faster."""
    return x.permute(0, 2, 3, 1)


def _pack(gradient: Tensor) -> Tensor:
    return gradient.contiguous(memory_format=torch.channels_last)


class Convolution(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        at_risk = self.training and self.dilation != (1, 1) and input.device.type == "cpu"
        if at_risk and input.shape[-1] > WIDEST_DILATED_BF16:
            with torch.autocast("cpu", enabled=False):
                return super().forward(input.float()).to(input.dtype)
        return super().forward(input)


class ConvBlock(nn.Sequential):
    """Convolution with bias, batch norm and (usually) Swish."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int | tuple[int, int],
        *,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
        swish: bool = True,
    ) -> None:
        shape = (kernel, kernel) if isinstance(kernel, int) else kernel
        padding = (dilation * (shape[0] // 2), dilation * (shape[1] // 2))
        super().__init__()
        self.conv = Convolution(inputs, outputs, shape, stride, padding, dilation, groups)
        self.norm = nn.BatchNorm2d(outputs)
        if swish:
            self.swish = nn.SiLU()


class MultiScaleTexture(nn.Module):
    """The paper's TIM: parallel branches that see bark at different scales."""

    def __init__(self, inputs: int, width: int, extra_branches: bool) -> None:
        super().__init__()
        half = width // 2
        branches: list[nn.Module] = [
            ConvBlock(inputs, width, 1),
            nn.Sequential(ConvBlock(inputs, half, 1), ConvBlock(half, width, 3)),
            nn.Sequential(
                ConvBlock(inputs, half, 1), ConvBlock(half, half, 3), ConvBlock(half, width, 3)
            ),
        ]
        if extra_branches:
            branches += [
                ConvBlock(inputs, width, 3, dilation=2),
                ConvBlock(inputs, width, 3, dilation=3),
                ConvBlock(inputs, width, (5, 1)),
            ]
        self.branches = nn.ModuleList(branches)
        self.project = ConvBlock(len(branches) * width, 2 * width, 1)

    def forward(self, x: Tensor) -> Tensor:
        views = [branch(x) for branch in self.branches]
        if self.training:  # Swish's backward pass is slow on a slice of the joined gradient.
            for view in (view for view in views if view.requires_grad):
                view.register_hook(_pack)
        projected: Tensor = self.project(torch.cat(views, 1))
        return projected


class ChannelGate(nn.Module):
    """Squeeze-and-excite weights, one for each channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, channels // 8)
        self.excite = nn.Linear(channels // 8, channels)

    def forward(self, x: Tensor) -> Tensor:
        hidden = functional.silu(self.squeeze(_by_position(x).mean((1, 2))))
        return torch.sigmoid(self.excite(hidden))[:, :, None, None]


class TextureAttention(nn.Module):
    """The paper's TAM: the input plus its channel-gated and its position-gated copies."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel_gate = ChannelGate(channels)
        self.spatial_gate = nn.Conv2d(2, 1, 5, padding=2)

    def forward(self, x: Tensor) -> Tensor:
        positions = _by_position(x)
        mean, peak = positions.mean(3, keepdim=True), positions.max(3, keepdim=True).values
        summary = torch.cat([mean, peak], 3).permute(0, 3, 1, 2)
        by_place = _by_position(torch.sigmoid(self.spatial_gate(summary)))
        return (positions * (1 + _by_position(self.channel_gate(x)) + by_place)).permute(0, 3, 1, 2)


class ResidualReduction(nn.Module):
    """The paper's TRB: a bottleneck that halves the resolution."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = channels // 4
        self.body = nn.Sequential(
            ConvBlock(channels, narrow, 1, stride=2),
            ConvBlock(narrow, narrow, 3),
            ConvBlock(narrow, channels, 1, swish=False),
        )
        self.shortcut = ConvBlock(channels, channels, 1, stride=2, swish=False)

    def forward(self, x: Tensor) -> Tensor:
        return functional.silu(self.body(x) + self.shortcut(x))


class ColourPathway(nn.Module):
    """The paper's CAM: a cheap depthwise path that carries colour past the texture stages."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        half = COLOUR_CHANNELS // 2
        self.body = nn.Sequential(
            ConvBlock(inputs, half, 1),
            ConvBlock(half, half, 3, groups=half),
            ConvBlock(half, COLOUR_CHANNELS, 1),
        )
        self.gate = ChannelGate(COLOUR_CHANNELS)

    def forward(self, x: Tensor) -> Tensor:
        colour: Tensor = self.body(x)
        gate: Tensor = self.gate(colour)
        return colour * gate


class ColourFusion(nn.Sequential):
    def __init__(self, channels: int, pooling: int) -> None:
        super().__init__(nn.Conv2d(COLOUR_CHANNELS, channels, 1), nn.AvgPool2d(pooling))

    def forward(self, input: Tensor) -> Tensor:
        project, pool = self
        # Both are linear, so an export pools first: the paper's result, for fewer than its MACs.
        first, second = (pool, project) if torch.compiler.is_exporting() else (project, pool)
        fused: Tensor = second(first(input))
        return fused


def _stage(number: int, inputs: int, config: Network) -> nn.Sequential:
    stage = nn.Sequential()
    reduces = number < 4
    if number in config.stages:
        width = STAGE_WIDTHS[number]
        stage.add_module("texture", MultiScaleTexture(inputs, width, config.extra_branches))
        if config.attention:
            stage.add_module("attention", TextureAttention(2 * width))
        if reduces:
            stage.add_module("reduction", ResidualReduction(2 * width))
    elif reduces:
        stage.add_module("pool", nn.AvgPool2d(2))
    return stage


class BarkNetLite(nn.Module):
    """Takes RGB in [0, 1], shaped (photos, 3, size, size), with size a multiple of 32."""

    def __init__(self, classes: int, config: Network | None = None) -> None:
        super().__init__()
        self.config = config = config or Network()
        self.stem = nn.Sequential(
            ConvBlock(3, STEM_CHANNELS, 5, stride=2), nn.MaxPool2d(3, stride=2, padding=1)
        )
        # The colour pathway taps stage 1, so it goes when that stage goes.
        has_colour = config.colour and 1 in config.stages
        self.colour = ColourPathway(2 * STAGE_WIDTHS[1]) if has_colour else None
        self.stages = nn.ModuleDict()
        self.fusions = nn.ModuleDict()
        channels = STEM_CHANNELS
        for number, width in STAGE_WIDTHS.items():
            self.stages[str(number)] = _stage(number, channels, config)
            if number in config.stages:
                channels = 2 * width
            if has_colour and number in FUSIONS:
                added, pooling = FUSIONS[number]
                self.fusions[str(number)] = ColourFusion(added, pooling)
                channels += added
        self.classifier = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(channels * (2 if config.max_pooling else 1), 256),
            nn.SiLU(),
            nn.BatchNorm1d(256),
            nn.Linear(256, classes),
        )

    def maps(self, x: Tensor) -> list[Tensor]:
        """The output of the stem and of each stage, with colour fused in."""
        maps = [self.stem(x)]
        colour = None
        for name, stage in self.stages.items():
            x = stage(maps[-1])
            if self.colour is not None and colour is None:
                colour = self.colour(x)
            if name in self.fusions:
                x = torch.cat([x, self.fusions[name](colour)], 1)
            maps.append(x)
        return maps

    def classify(self, last_map: Tensor) -> Tensor:
        positions = _by_position(last_map)
        pooled = positions.mean((1, 2))
        if self.config.max_pooling:
            pooled = torch.cat([pooled, positions.amax((1, 2))], 1)
        logits: Tensor = self.classifier(pooled)
        return logits

    def maps_and_logits(self, x: Tensor) -> tuple[list[Tensor], Tensor]:
        maps = self.maps(x)
        return maps, self.classify(maps[-1])

    def forward(self, x: Tensor) -> Tensor:
        return self.maps_and_logits(x)[1]
