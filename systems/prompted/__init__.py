"""A language model that is asked to rewrite: `hf:MODEL` here, or `openai:MODEL` on a server."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge

from harness.core.corpus import Corpus
from harness.core.part import Context, Part
from harness.core.system import Result, System, Transfer
from harness.errors import HarnessError
from harness.llm.chat import Reply, Request
from harness.llm.models import LocalModel, UsesLanguageModel, find_model
from systems.prompted.extraction import Extraction, is_refusal
from systems.prompted.prompts import DEFAULT_PROMPT, Demonstrations, Prompter

#: An answer may take this many tokens, and one more for each byte of its source.
_SPARE_TOKENS = 64


@dataclass(frozen=True)
class Prompted(UsesLanguageModel, System):
    kind = "prompted"

    #: `{text}`, `{source}` and `{target}` stand for the sentence and the two styles.
    prompt: str = DEFAULT_PROMPT
    system_prompt: str = ""
    shots: Annotated[int, Ge(0)] = 0
    extraction: Extraction = Extraction()

    def __post_init__(self) -> None:
        if "{text}" not in self.prompt:
            raise HarnessError("The prompt needs {text}, where the sentence goes.")

    def parts(self) -> list[Part]:
        return [Demonstrations(self.shots)] if self.shots else []

    @property
    def seeded(self) -> bool:
        return bool(self.shots or self.llm.temperature)

    def load(self, context: Context) -> Transfer:
        chat, conventions = self.llm.load(context), context.conventions
        shots = context.use(Demonstrations(self.shots)) if self.shots else {}
        prompter = Prompter(self.prompt, self.system_prompt, shots, conventions, chat.escape)
        labels = [*conventions.styles, *conventions.descriptions]

        def request(text: str, target: str) -> Request:
            limit = self.llm.token_limit(_SPARE_TOKENS + len(text.encode()))
            return Request(prompter.messages(text, target), limit, text)

        def transfer(texts: Sequence[str], target: str) -> list[Result]:
            replies = chat.complete([request(text, target) for text in texts])
            return [self._result(*pair, labels) for pair in zip(replies, texts, strict=True)]

        return transfer

    def _result(self, reply: Reply, source: str, labels: Sequence[str]) -> Result:
        is_refused = reply.ending == "refused" or is_refusal(reply.text, source)
        counts = {
            "refusals": is_refused,
            "cut-offs": reply.ending == "cut off" and not is_refused,
            **self.llm.usage(reply.input_tokens, reply.output_tokens),
        }
        return Result(
            "" if is_refused else self.extraction.answer(reply.text, source, labels),
            stopped="refused" if is_refused else reply.ending,
            error=reply.error,
            raw=reply.text,
            counts={name: float(count) for name, count in counts.items() if count},
        )

    def supervision(self, corpus: Corpus) -> str:
        return f"prompted, {self.shots}-shot"

    def remark(self) -> str:
        if isinstance(self.llm, LocalModel) and self.llm.base:
            return f"Is an adapter to {self.llm.base.public}, trained outside this run."
        return ""


def find_system(reference: str) -> tuple[str, System] | None:
    found = find_model(reference)
    return found and (found[0], Prompted(found[1]))
