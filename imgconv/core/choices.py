"""The words that options choose among, as types, so that editors complete them and parsers check them."""

from typing import Literal, TypeAlias

AlphaMode: TypeAlias = Literal["auto", "weight", "keep", "plain"]
BankLayout: TypeAlias = Literal["oihw", "hwio"]
Border: TypeAlias = Literal["extend", "zero", "wrap", "mirror", "reflect"]
Combine: TypeAlias = Literal["magnitude", "max", "sum"]
Compress: TypeAlias = Literal["fast", "small"]
Depth: TypeAlias = Literal["8", "16", "float"]
Filter: TypeAlias = Literal["lanczos", "bicubic", "bilinear"]
Global: TypeAlias = Literal["global"]
Markup: TypeAlias = Literal["latex", "markdown"]
MatchMethod: TypeAlias = Literal["pearson", "cosine", "dot"]
NanMode: TypeAlias = Literal["spread", "ignore"]
PaddingName: TypeAlias = Literal["same", "valid", "full", "tf"]
Partial: TypeAlias = Literal["keep", "drop"]
PoolMode: TypeAlias = Literal["max", "mean", "sum", "min", "median"]
Range: TypeAlias = Literal["clip", "stretch", "signed", "abs"]
When: TypeAlias = Literal["auto", "always", "never"]
