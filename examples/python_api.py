# python examples/python_api.py
import harness


def shout(texts, target):
    return [text.replace(".", "!") for text in texts]


outcome = harness.run({"shout": shout, "copy": "copy"}, "demo", metrics=["bleu", "chrf"])
print(outcome.boards["demo"].to_frame()[["bleu", "bleu_low", "bleu_high"]])
print(harness.sentence_scores("demo").groupby(["system", "target"])["chrf"].mean())

bleu = harness.as_evaluate("self_bleu", "demo")
sentence = "the soup was cold."
print(bleu.compute(predictions=[sentence], sources=[sentence], targets=["positive"]))
