"""The built-in datasets: loaders and cards. No corpus text is here; each is fetched from its authors."""

import hsbench
from hsbench_datasets import (
    beep,
    cold,
    davidson,
    demo,
    edos,
    fortuna,
    gahd,
    germeval,
    hatecheck,
    huang,
    ibrohim,
    mayda,
    mlma,
    mold,
    racism_gold,
    ross,
    ruhsold,
    tweeteval,
    waseem,
)

_MODULES = (
    demo,
    waseem,
    fortuna,
    ross,
    racism_gold,
    davidson,
    germeval,
    tweeteval,
    mayda,
    cold,
    beep,
    ibrohim,
    mlma,
    ruhsold,
    mold,
    edos,
    gahd,
    huang,
    hatecheck,
)
_MULTILINGUAL = "davidson fortuna germeval2018 mayda cold beep ibrohim mlma-fr mlma-ar ruhsold mold"


@hsbench.hookimpl
def hsbench_datasets() -> list[hsbench.Dataset | hsbench.Suite]:
    datasets = [dataset for module in _MODULES for dataset in module.DATASETS]
    return [*datasets, hsbench.Suite("multilingual", _MULTILINGUAL.split())]
