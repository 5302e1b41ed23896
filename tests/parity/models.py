"""Whole models that transformers saves, with PyTorch's first ten AdamW steps on each."""

import json
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import transformers as hf
from torch import Tensor

CONTEXT, WINDOWS, STEPS, LR = 8, 4, 10, 0.01
SIZES: dict[str, Any] = {
    "vocab_size": 256,
    "hidden_size": 16,
    "intermediate_size": 12,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 4,
    "max_position_embeddings": CONTEXT,
    "initializer_range": 0.3,
}
EXPERTS: dict[str, Any] = SIZES | {
    "moe_intermediate_size": 4,
    "num_experts_per_tok": 2,
    "tie_word_embeddings": True,
}
CONFIGS = {
    "qwen3": hf.Qwen3Config(**SIZES, tie_word_embeddings=False),
    "qwen3_moe": hf.Qwen3MoeConfig(**EXPERTS, num_experts=4, norm_topk_prob=True),
    "dots1": hf.Dots1Config(
        **EXPERTS,
        n_routed_experts=8,
        n_shared_experts=1,
        n_group=4,
        topk_group=2,
        norm_topk_prob=True,
        routed_scaling_factor=2.5,
    ),
}
TEXT = "".join(f"{n} squared is {n * n}; " for n in range(30))[: STEPS * WINDOWS * CONTEXT + 1]


def cross_entropy(model: torch.nn.Module, windows: Tensor) -> Tensor:
    logits = model(windows[:, :-1]).logits
    return F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def ten_steps(model: torch.nn.Module, model_type: str) -> dict[str, list[float]]:
    """qwen3_moe trains with the auxiliary loss of each layer, and dots1 with the bias."""
    routed: list[tuple[torch.nn.Module, Tensor, Tensor]] = []  # router, logits, counts

    def remember(router: torch.nn.Module, _input: object, output: tuple[Tensor, ...]) -> None:
        routed.append(
            (router, output[0], output[2].flatten().bincount(minlength=router.num_experts))
        )

    for name, module in model.named_modules():
        if name.endswith("mlp.gate"):
            module.register_forward_hook(remember)
    weights = list(model.parameters())
    groups = [{"params": [w], "weight_decay": 0.1 if w.dim() >= 2 else 0.0} for w in weights]
    optimiser = torch.optim.AdamW(groups, lr=LR, betas=(0.9, 0.99))

    record: dict[str, list[float]] = {"loss": [], "grad_norm": []}
    for windows in torch.tensor(list(TEXT.encode())).unfold(0, CONTEXT + 1, CONTEXT).split(WINDOWS):
        routed.clear()
        loss = cross_entropy(model, windows)
        if model_type == "qwen3_moe":
            layers = [len(n) * (n / n.sum() * z.softmax(-1).mean(0)).sum() for _, z, n in routed]
            loss = loss + 0.01 * torch.stack(layers).mean()
        optimiser.zero_grad()
        loss.backward()
        record["loss"].append(loss.item())
        record["grad_norm"].append(torch.nn.utils.clip_grad_norm_(weights, 1).item())
        optimiser.step()
        for router, _, counts in routed if model_type == "dots1" else []:
            router.e_score_correction_bias += 0.001 * (counts.float().mean() - counts).sign()
    return record


def write_model(model_type: str, folder: Path) -> None:
    torch.manual_seed(0)
    model = hf.AutoModelForCausalLM.from_config(CONFIGS[model_type])
    for key, tensor in model.state_dict().items():
        if tensor.dim() == 1:  # gains of 1 and biases of 0 would hide mistakes
            tensor += (0.05 if "correction" in key else 0.2) * torch.randn(tensor.shape)
    folder /= model_type
    model.to(torch.float32 if model_type == "qwen3_moe" else torch.bfloat16).save_pretrained(folder)
    (folder / "generation_config.json").unlink()

    saved = hf.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    steps = {"text": TEXT, "windows": WINDOWS, "lr": LR, **ten_steps(saved, model_type)}
    (folder / "steps.json").write_text(json.dumps(steps, indent=2) + "\n")
