# harness run --systems copy --tasks demo --metrics bleu,evaluate:examples/same_length.py
import datasets
import evaluate


class SameLength(evaluate.Metric):
    def _info(self):
        text = datasets.Value("string")
        features = datasets.Features({"predictions": text, "references": text})
        return evaluate.MetricInfo("As many words as the reference.", "", features)

    def _compute(self, predictions, references):
        pairs = zip(predictions, references, strict=True)
        same = sum(len(ours.split()) == len(theirs.split()) for ours, theirs in pairs)
        return {"same_length": 100 * same / len(predictions)}
