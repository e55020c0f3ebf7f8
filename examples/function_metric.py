# harness run --systems copy --tasks demo --metrics bleu,examples/function_metric.py:changed


def changed(items):
    return [100 * (item.output != item.source) for item in items]
