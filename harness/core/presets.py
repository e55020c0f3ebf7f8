"""Presets change sizes, checkpoints and recipes, never an objective or a search."""

from typing import Literal, get_args

Preset = Literal["smoke", "cpu", "paper"]
PRESETS: tuple[Preset, ...] = get_args(Preset)

#: What an entry point may name in place of one system or metric: a version for each preset.
type ByPreset[Declared] = dict[Preset, Declared]
