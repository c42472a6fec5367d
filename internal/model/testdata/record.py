"""Records what the Python libraries give for our test sentences.

Needs torch, transformers and sentencepiece. Run it in this folder.
"""

import io
import json
import tempfile

import sentencepiece
import torch
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

EMBEDDER = "ibm-granite/granite-embedding-30m-english"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUESTION = "why are idle connections closed?"
PASSAGES = [
    "PGX-4012: the pool has no free connection. Raise pool.max_open, or find the caller that never returns one.",
    "pool.max_idle sets how long a connection may stay unused before the pool closes it. The default is 5m.",
    "Invoices go out on the first working day of the month, in euros, to the café's owner in Zürich.",
    "",
    "A backup is a copy of the data folder, taken while no writer runs. " * 9 + "Use --max-retries=3.",
    "The server checks every idle connection in turn, and logs those it drops. " * 50,
]
ODD = [
    " ",
    "  two  spaces \n\n\tand a tab \r\n",
    "It's we'll I'M don't 'quoted' ''s",
    "naïve Ångström İstanbul STRAßE ΟΔΟΣ e\u0301 o\u0308\u0304",
    "连接池已满。プールがいっぱい 연결 풀 สวัสดี مرحبا नमस्ते",
    "ok 👍🏽 👩\u200d💻 🇩🇪 \U00013000\U00013001 end",
    "zero\u200bwidth\u00adsoft\ufeff nul\x00 bell\x07 \x0b\x1c\x7f\x85 \ufffd \ue000",
    "no\u00a0break\u2003wide\u3000space\u2028line",
    "ＰＧＸ－４０１２ ﬁle ½ x² a▁b ▁",
    "v2.14.1 --max-retries=3 a_b::c<T>() $5 `x` 1,000.50 «so» — ##ing",
    "x" * 101 + " " + "ab" * 50,
    "=" * 300,
]
PAIRS = [(3, 4), (30, 2), (2, 30), (20, 21), (21, 20), (20, 20), (0, 40)]  # words, for a window of 32


def small_unigram() -> Tokenizer:
    """Stands in for a multilingual model's tokenizer, which is large."""
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write("FF30\t50\nFF27\t47\nFB01\t66 69\n65 301\tE9\n200B\t20\n7\t\nBD\t31 2F 32\n")
        rules.flush()
        trained = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(PASSAGES + ODD[:4]),
            model_writer=trained,
            vocab_size=150,
            hard_vocab_limit=False,
            normalization_rule_tsv=rules.name,
            minloglevel=2,
        )
    model = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue())
    tokenizer = Tokenizer(models.Unigram([(p.piece, round(p.score, 4)) for p in model.pieces], 0))
    tokenizer.normalizer = normalizers.Precompiled(model.normalizer_spec.precompiled_charsmap)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 1), ("</s>", 2)]
    )
    tokenizer.save("unigram.json", pretty=False)
    return tokenizer


def tokens(tokenizer: Tokenizer) -> dict:
    tokenizer.enable_truncation(512)
    single = [tokenizer.encode(text).ids for text in PASSAGES[:4] + ODD]
    tokenizer.enable_truncation(32)
    pairs = [(" a" * a, " the" * b) for a, b in PAIRS]
    encoded = [tokenizer.encode(*pair) for pair in pairs]
    return {
        "ids": single,
        "pairs": [{"texts": p, "ids": e.ids, "second": e.type_ids.count(0)} for p, e in zip(pairs, encoded)],
    }


def run(name: str, head: type, inputs: list) -> list:
    tokenizer, model = AutoTokenizer.from_pretrained(name), head.from_pretrained(name, dtype=torch.float32)
    return [model(**tokenizer([i], truncation=True, max_length=512, return_tensors="pt"))[0][0] for i in inputs]


def unit(vector: torch.Tensor) -> list:
    return [round(x, 5) for x in (vector / vector.norm()).tolist()]


with torch.no_grad():
    states = run(EMBEDDER, AutoModel, PASSAGES)
    logits = run(RERANKER, AutoModelForSequenceClassification, [(QUESTION, p) for p in PASSAGES])
recorded = {
    "question": QUESTION,
    "passages": PASSAGES,
    "first": [unit(s[0]) for s in states],
    "mean": [unit(s.mean(0)) for s in states[:2]],
    "logits": [round(x.item(), 4) for x in logits],
    "texts": PASSAGES[:4] + ODD,
    "tokens": {
        "BPE": tokens(Tokenizer.from_pretrained(EMBEDDER)),
        "WordPiece": tokens(Tokenizer.from_pretrained(RERANKER)),
        "Unigram": tokens(small_unigram()),
    },
}
with open("recorded.json", "w") as out:
    out.write("{\n" + ",\n".join(f'"{k}":{json.dumps(v, separators=(",", ":"))}' for k, v in recorded.items()) + "\n}\n")
