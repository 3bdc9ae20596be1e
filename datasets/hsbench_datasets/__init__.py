"""The built-in datasets: loaders and cards. No corpus text is here; each is fetched from its authors."""

import hsbench
from hsbench_datasets import (
    davidson,
    demo,
    fortuna,
    germeval,
    hatecheck,
    huang,
    mayda,
    racism_gold,
    ross,
    tweeteval,
    waseem,
)


@hsbench.hookimpl
def hsbench_datasets() -> list[hsbench.Dataset]:
    modules = (demo, waseem, fortuna, ross, racism_gold, davidson, germeval, tweeteval, mayda, huang, hatecheck)
    return [dataset for module in modules for dataset in module.DATASETS]
