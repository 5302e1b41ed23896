"""moegrad's MoE layer and default language model in PyTorch, with four ways to run the experts."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# (x [T, d], experts chosen [T, k], their weights [T, k], the layer) -> y [T, d]
Form = Callable[[Tensor, Tensor, Tensor, "MoE"], Tensor]


def swiglu(z: Tensor) -> Tensor:
    gate, up = z.chunk(2, dim=-1)
    return F.silu(gate) * up


def loop(x: Tensor, chosen: Tensor, weights: Tensor, moe: "MoE") -> Tensor:
    y = torch.zeros_like(x)
    for e, (up, down) in enumerate(zip(moe.up, moe.down, strict=True)):
        token, place = torch.where(chosen == e)
        answer = F.linear(swiglu(F.linear(x.index_select(0, token), up)), down)
        y.index_add_(0, token, answer * weights[token, place, None])
    return y


def on_sorted_rows(experts: Callable[[Tensor, Tensor, "MoE"], Tensor]) -> Form:
    """Makes a form from a function of the rows, sorted by expert, and each expert's count."""

    def form(x: Tensor, chosen: Tensor, weights: Tensor, moe: "MoE") -> Tensor:
        order = chosen.flatten().argsort(stable=True)
        token = order // chosen.shape[1]
        counts = chosen.flatten().bincount(minlength=moe.n_experts)
        answers = experts(x.index_select(0, token), counts, moe)
        scale = weights.flatten().index_select(0, order)[:, None]
        return torch.zeros_like(x).index_add_(0, token, answers * scale)

    return form


def split(rows: Tensor, counts: Tensor, moe: "MoE") -> Tensor:
    groups = zip(rows.split(counts.tolist()), moe.up, moe.down, strict=True)
    return torch.cat([F.linear(swiglu(F.linear(x, up)), down) for x, up, down in groups])


def grouped_mm(rows: Tensor, counts: Tensor, moe: "MoE") -> Tensor:
    ends = counts.cumsum(0).int()
    z = torch._grouped_mm(rows, moe.up[0], ends)
    return torch._grouped_mm(swiglu(z), moe.down[0], ends)


def padded_bmm(rows: Tensor, counts: Tensor, moe: "MoE") -> Tensor:
    most, width = int(counts.max()), rows.shape[1]
    shift = torch.arange(moe.n_experts, device=rows.device) * most - (counts.cumsum(0) - counts)
    place = torch.arange(len(rows), device=rows.device) + shift.repeat_interleave(counts)
    padded = rows.new_zeros(moe.n_experts * most, width).index_copy_(0, place, rows)
    z = torch.bmm(padded.view(-1, most, width), moe.up[0])
    return torch.bmm(swiglu(z), moe.down[0]).view(-1, width).index_select(0, place)


FORMS: dict[str, Form] = {
    "loop": loop,
    "split": on_sorted_rows(split),
    "grouped_mm": on_sorted_rows(grouped_mm),
    "bmm": on_sorted_rows(padded_bmm),
}


class MoE(nn.Module):
    """Each form gets the weights as it likes them: a matrix per expert, or one [E, in, out]."""

    def __init__(self, width: int, hidden: int, n_experts: int, k: int, form: str) -> None:
        super().__init__()
        self.n_experts, self.k, self.form = n_experts, k, FORMS[form]

        def matrices(out: int, inputs: int) -> nn.ParameterList:
            all_experts = 0.02 * torch.randn(n_experts, out, inputs)
            if form in ("grouped_mm", "bmm"):
                return nn.ParameterList([all_experts.mT.contiguous()])
            return nn.ParameterList([matrix.clone() for matrix in all_experts])

        self.router = nn.Parameter(0.02 * torch.randn(n_experts, width))
        self.up, self.down = matrices(2 * hidden, width), matrices(width, hidden)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        probabilities = F.linear(x, self.router).softmax(-1)
        weights, chosen = probabilities.topk(self.k)
        if self.k > 1:
            weights = weights / weights.sum(-1, keepdim=True)
        return self.form(x, chosen, weights, self), probabilities, chosen


class Block(nn.Module):
    def __init__(self, width: int, heads: int, moe: MoE) -> None:
        super().__init__()
        self.heads, self.moe = heads, moe
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)
        self.norm1, self.norm2 = nn.RMSNorm(width, 1e-6), nn.RMSNorm(width, 1e-6)
        self.q_norm, self.k_norm = (nn.RMSNorm(width // heads, 1e-6) for _ in range(2))
        for matrix in (self.qkv, self.out):
            nn.init.normal_(matrix.weight, std=0.02)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
        def rope(heads: Tensor) -> Tensor:
            a, b = heads.chunk(2, dim=-1)
            return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)

        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)
        q, k, v = (t.transpose(1, 2) for t in (rope(self.q_norm(q)), rope(self.k_norm(k)), v))
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        y, probabilities, chosen = self.moe(self.norm2(x).flatten(0, 1))
        share = chosen.flatten().bincount(minlength=self.moe.n_experts) / chosen.numel()
        return x + y.view_as(x), self.moe.n_experts * (share * probabilities.mean(0)).sum()


class DefaultModel(nn.Module):
    """What `moegrad train` builds when it is given no flags."""

    def __init__(self, form: str) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.02 * torch.randn(256, 128))
        self.blocks = nn.ModuleList(Block(128, 4, MoE(128, 128, 16, 2, form)) for _ in range(4))
        self.norm = nn.RMSNorm(128, 1e-6)
        angles = torch.arange(64)[:, None, None] * 10_000 ** -(torch.arange(16) / 16)
        self.cos, self.sin = angles.cos(), angles.sin()

    def forward(self, windows: Tensor) -> Tensor:
        x = F.embedding(windows[:, :-1], self.embedding)
        aux_losses = []
        for block in self.blocks:
            x, aux_loss = block(x, self.cos, self.sin)
            aux_losses.append(aux_loss)
        logits = F.linear(self.norm(x), self.embedding)
        loss = F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())
        return loss + 0.01 * torch.stack(aux_losses).mean() if self.training else loss
