import hsbench


def build(ctx, path: str = "zorblings"):
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(lambda posts: [[path in post] for post in posts["text"]])


@hsbench.hookimpl
def hsbench_features():
    return [hsbench.Feature("listed", build)]
