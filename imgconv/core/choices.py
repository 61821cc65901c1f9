"""The words that options choose among, as types, so that editors complete them and parsers check them."""

from typing import Literal

type AlphaMode = Literal["auto", "weight", "keep", "plain"]
type BankLayout = Literal["oihw", "hwio"]
type Border = Literal["extend", "zero", "wrap", "mirror", "reflect"]
type Combine = Literal["magnitude", "max", "sum"]
type Compress = Literal["fast", "small"]
type Depth = Literal["8", "16", "float"]
type Filter = Literal["lanczos", "bicubic", "bilinear"]
type Global = Literal["global"]
type Markup = Literal["latex", "markdown"]
type MatchMethod = Literal["pearson", "cosine", "dot"]
type NanMode = Literal["spread", "ignore"]
type PaddingName = Literal["same", "valid", "full", "tf"]
type Partial = Literal["keep", "drop"]
type PoolMode = Literal["max", "mean", "sum", "min", "median"]
type Range = Literal["clip", "stretch", "signed", "abs"]
type When = Literal["auto", "always", "never"]
