"""Checks that the peer computes what moegrad does, before either is timed."""

import json
import subprocess
import tempfile
from pathlib import Path

import peer
import torch
from torch import Tensor

Tensors = dict[str, Tensor]


def load(path: Path) -> Tensors:
    from safetensors.torch import load_file  # the GPU benchmark runs without it

    return dict(load_file(path))


def set_moe(moe: peer.MoE, ours: Tensors, prefix: str) -> None:
    moe.router.data = ours[f"{prefix}gate.weight"]
    for theirs, part in ((moe.up, "gate_up_proj"), (moe.down, "down_proj")):
        matrices = [ours[f"{prefix}experts.{e}.{part}.weight"] for e in range(moe.n_experts)]
        if theirs[0].dim() == 3:
            matrices = [torch.stack(matrices).mT.contiguous()]
        for weight, matrix in zip(theirs, matrices, strict=True):
            weight.data = matrix


def check_layer(shape: str, forms: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["bench_parts", "layer", shape, Path(folder) / "layer"], check=True)
        ours = load(Path(folder) / "layer")
    _, width, hidden, experts, k = map(int, shape.split(","))
    for form in forms:
        moe, x = peer.MoE(width, hidden, experts, k, form), ours["x"].clone().requires_grad_()
        set_moe(moe, ours, "")
        y = moe(x)[0]
        y.backward(ours["upstream"])
        torch.testing.assert_close((y, x.grad), (ours["y"], ours["dx"]), rtol=1e-4, atol=1e-4)


def check_model(run: Path, data: Path) -> None:
    ours = load(run / "checkpoint" / "model.safetensors")
    for name in [name for name in ours if "gate_proj" in name]:
        ours[name.replace("gate_", "gate_up_")] = torch.cat(
            [ours[name], ours[name.replace("gate_", "up_")]]
        )
    text = data.read_bytes()[: 16 * 64 + 1]
    (run / "text").write_bytes(text)
    command = ["moegrad", "eval", str(run), "--data", str(run / "text"), "--json"]
    our_loss = json.loads(subprocess.check_output(command))["loss"]

    for form in peer.FORMS:
        model = peer.DefaultModel(form).eval()
        model.embedding.data = ours["model.embed_tokens.weight"]
        model.norm.weight.data = ours["model.norm.weight"]
        for i, block in enumerate(model.blocks):
            at = f"model.layers.{i}."
            set_moe(block.moe, ours, at + "mlp.")
            block.qkv.weight.data = torch.cat(
                [ours[f"{at}self_attn.{p}_proj.weight"] for p in "qkv"]
            )
            for module, name in (
                (block.out, "self_attn.o_proj"),
                (block.q_norm, "self_attn.q_norm"),
                (block.k_norm, "self_attn.k_norm"),
                (block.norm1, "input_layernorm"),
                (block.norm2, "post_attention_layernorm"),
            ):
                module.weight.data = ours[f"{at}{name}.weight"]
        loss = model(torch.tensor(list(text)).unfold(0, 65, 64)).item()
        torch.testing.assert_close(loss, our_loss, rtol=0, atol=1e-4)
