"""The MoE block of each named system in transformers: its weights, output and gradients."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers.models.deepseek_v2.modeling_deepseek_v2 import DeepseekV2Moe
from transformers.models.deepseek_v3.modeling_deepseek_v3 import DeepseekV3MoE
from transformers.models.gpt_oss.modeling_gpt_oss import GptOssMLP
from transformers.models.mixtral.modeling_mixtral import MixtralSparseMoeBlock
from transformers.models.qwen3_moe.modeling_qwen3_moe import Qwen3MoeSparseMoeBlock
from transformers.models.switch_transformers.modeling_switch_transformers import (
    SwitchTransformersSparseMLP,
)

TOKENS, WIDTH, HIDDEN = 24, 6, 2
SIZES: dict[str, Any] = {
    "hidden_size": WIDTH,
    "intermediate_size": HIDDEN,
    "moe_intermediate_size": HIDDEN,
    "num_attention_heads": 1,
    "experts_implementation": "eager",
}
Tensors = dict[str, Tensor]

# Each keeps the system's own routing: as transformers' defaults have it, unless it is given here.
BLOCKS: dict[str, Callable[[], nn.Module]] = {
    "switch": lambda: SwitchTransformersSparseMLP(
        hf.SwitchTransformersConfig(d_model=WIDTH, d_ff=HIDDEN, expert_capacity=TOKENS)
    ),
    "mixtral": lambda: MixtralSparseMoeBlock(hf.MixtralConfig(**SIZES)),
    "qwen3-moe": lambda: Qwen3MoeSparseMoeBlock(hf.Qwen3MoeConfig(**SIZES, norm_topk_prob=True)),
    "qwen3-moe-raw": lambda: Qwen3MoeSparseMoeBlock(hf.Qwen3MoeConfig(**SIZES)),
    "deepseek-moe": lambda: DeepseekV2Moe(hf.DeepseekV2Config(**SIZES, num_experts_per_tok=6)),
    "deepseek-v3": lambda: DeepseekV3MoE(hf.DeepseekV3Config(**SIZES)),
    "gpt-oss": lambda: GptOssMLP(hf.GptOssConfig(**SIZES, num_local_experts=32)),
}


def in_our_layout(name: str, theirs: Tensors) -> Tensors:
    """Our names and [out, in] matrices, with the routed experts stacked along a first axis."""
    if name == "switch":
        return {"gate.weight": theirs["router.classifier.weight"]} | {
            f"experts.{ours}.weight": torch.stack(
                [theirs[f"experts.expert_{e}.{part}.weight"] for e in range(8)]
            )
            for ours, part in (("up_proj", "wi"), ("down_proj", "wo"))
        }
    if name == "gpt-oss":

        def gate_then_up(interleaved: Tensor) -> Tensor:
            return torch.cat([interleaved[..., ::2], interleaved[..., 1::2]], dim=-1)

        return {
            "gate.weight": theirs["router.weight"],
            "gate.bias": theirs["router.bias"],
            "experts.gate_up_proj.weight": gate_then_up(theirs["experts.gate_up_proj"]).mT,
            "experts.gate_up_proj.bias": gate_then_up(theirs["experts.gate_up_proj_bias"]),
            "experts.down_proj.weight": theirs["experts.down_proj"].mT,
            "experts.down_proj.bias": theirs["experts.down_proj_bias"],
        }
    ours = {key + ".weight" * key.endswith("_proj"): value for key, value in theirs.items()}
    if "shared_experts.up_proj.weight" in ours:
        halves = [ours.pop(f"shared_experts.{part}_proj.weight") for part in ("gate", "up")]
        ours["shared_experts.gate_up_proj.weight"] = torch.cat(halves)
    return ours


def write_block(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    block = BLOCKS[name]().eval()
    # Large weights and uneven biases, so that a routing mistake shows and GPT-OSS's clamps bite.
    # They are rounded to bfloat16, which halves the file.
    for key, tensor in block.state_dict().items():
        deviation = 0.2 if "correction" in key else 2.5 if "gate_up" in key else 0.7
        tensor.copy_((deviation * torch.randn(tensor.shape)).bfloat16())

    routed: list[Tensor] = []
    router = block.router if name in ("switch", "gpt-oss") else block.gate
    router.register_forward_hook(lambda _module, _input, output: routed.extend(output))
    x, upstream = torch.randn(TOKENS, WIDTH, requires_grad=True), torch.randn(TOKENS, WIDTH)
    y = (block(x[None])[0] if name == "gpt-oss" else block(x[None]))[0]
    y.backward(upstream)

    chosen = routed[1].argmax(-1) if name == "switch" else routed[2]
    gradients = {
        key: torch.zeros_like(w) if w.grad is None else w.grad
        for key, w in block.named_parameters()
    }
    tensors = {"x": x, "upstream": upstream, "y": y, "grad x": x.grad, "chosen": chosen.float()}
    tensors |= {key: w.bfloat16() for key, w in in_our_layout(name, block.state_dict()).items()}
    tensors |= {f"grad {key}": grad for key, grad in in_our_layout(name, gradients).items()}
    save_file(
        {k: v.detach().contiguous() for k, v in tensors.items()}, folder / f"{name}.safetensors"
    )
