"""The built-in features and models. They register, and use hsbench, exactly as an outside plugin does."""

import hsbench
from hsbench_plugins import embeddings, models, tfidf, users


@hsbench.hookimpl
def hsbench_features() -> list[hsbench.Feature]:
    return [*tfidf.FEATURES, *embeddings.FEATURES, *users.FEATURES]


@hsbench.hookimpl
def hsbench_models() -> list[hsbench.Model]:
    return models.MODELS
