"""What each design saves against the mix in use."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.schema import show_number
from groundfit.engineering.backfill.batch import Batch, NoMix
from groundfit.engineering.backfill.current import Chance, CurrentMix
from groundfit.engineering.backfill.materials import Rates, binder_key
from groundfit.engineering.backfill.other_inputs import binders_of
from groundfit.engineering.backfill.plant import Plant
from groundfit.engineering.backfill.stope import Pour
from groundfit.messages import Listing, Message, listing, phrase


class Amounts(NamedTuple):
    """Saved in 1 m3. A negative one is a rise."""

    cement: float  # kg
    money: float | None
    co2: float  # kg


@dataclass(frozen=True)
class Saving:
    pour: Pour
    chance: Chance | None  # that the mix in use passes
    design_chance: Chance | None  # that the design does, by the same measure
    amounts: Amounts | None  # None for a pour that has no mix


@dataclass(frozen=True, eq=False)
class Comparison:
    plant: Plant  # the design's
    current: CurrentMix
    savings: list[Saving]  # one for each pour
    gaps: Sequence[NoMix]

    @property
    def shares(self) -> list[float] | None:
        """Each pour's share of the year's fill: by its volume if all are known, and else every stope alike.

        None if a part has no mix, since the others would then be credited with its share.
        """
        if self.gaps:
            return None
        volumes = [saving.pour.volume for saving in self.savings]
        sizes = np.array(volumes if all(volumes) else [saving.pour.share for saving in self.savings], float)
        return (sizes / sizes.sum()).tolist()

    @property
    def overall(self) -> Amounts | None:
        shares, each = self.shares, [saving.amounts for saving in self.savings if saving.amounts]
        if shares is None:
            return None
        cement, money, co2 = zip(*each)
        return Amounts(np.dot(shares, cement), None if None in money else np.dot(shares, money), np.dot(shares, co2))


def _total(masses: Mapping[str, float], per_kg: Mapping[str, float]) -> float:
    return sum(masses[material] * rate for material, rate in per_kg.items())


def _amounts(batch: Batch, rates: Rates, current: CurrentMix, own: Rates) -> Amounts:
    both_priced = rates.prices and own.prices
    money = _total(current.masses, own.prices) - _total(batch.dry, rates.prices) if both_priced else None
    co2 = _total(current.masses, own.emissions) - _total(batch.dry, rates.emissions)
    return Amounts(current.masses["cement"] - batch.dry["cement"], money, co2)


def compare(
    plant: Plant,
    batches: Mapping[Pour, Batch | None],
    designs: Mapping[Pour, Mapping[str, float]],
    gaps: Sequence[NoMix],
    current: CurrentMix,
    rates: Rates,
    own_rates: Rates,
) -> Comparison:
    """`own_rates` are for the binder of the mix in use."""
    savings = []
    for pour, batch in batches.items():
        design_chance = current.as_design(plant, designs[pour]).chance(pour.needs) if batch else None
        amounts = _amounts(batch, rates, current, own_rates) if batch else None
        savings.append(Saving(pour, current.chance(pour.needs), design_chance, amounts))
    return Comparison(plant, current, savings, gaps)


def _in_words(chance: Chance) -> Message:
    share, extreme = chance
    if not extreme:
        return phrase("about {share:.0%}", share=share)
    return phrase("at least {share:.0%}", share=share) if share > 0.5 else phrase("at most {share:.0%}", share=share)


def about_current(comparison: Comparison) -> Iterator[Message]:
    current = comparison.current
    masses = current.masses
    yield Message(
        "current_mix",
        "The mix in use has {cement:.0f} kg/m3 of {binder}, which is {share:.1%} of its dry tailings, at "
        "{concentration:.1f}% solids.",
        cement=masses["cement"],
        binder=current.plant.name_of("cement"),
        share=masses["cement"] / masses["tailings"],
        concentration=current.concentration,
    )
    if current.shared:
        inputs = listing((f"{header} = {value}" for header, value in current.shared.items()), 30)
        yield Message("current_shares", "Like the design, it is taken to have {inputs}.", inputs=inputs)
    yield from _about_chances(comparison.savings)


def _least_likely(savings: Sequence[Saving]) -> tuple[Chance | None, list[Saving]]:
    """The least chance of the mix in use, and every pour that has it. None if any chance is not known."""
    chances = [saving.chance for saving in savings if saving.chance]
    least = min(chances) if chances and len(chances) == len(savings) else None
    return least, [saving for saving in savings if saving.chance == least]


def _pours(savings: Sequence[Saving]) -> Listing:
    return listing((saving.pour.label for saving in savings), separator="; ")


def _about_chances(savings: Sequence[Saving]) -> Iterator[Message]:
    least, tied = _least_likely(savings)
    if not least:
        return
    if len(savings) == 1:
        yield Message("current_chance", "Its chance of passing is {chance}.", chance=_in_words(least))
    else:
        yield Message(
            "current_chance",
            "Its least chance of passing is {chance} ({pour}).",
            chance=_in_words(least),
            pour=_pours(tied),
        )
    # A pour that no mix satisfies says little about the mix in use, and has no design to set beside it.
    of_designed, tied = _least_likely([saving for saving in savings if saving.amounts])
    if of_designed and of_designed != least:
        yield Message(
            "current_chance_designed",
            "Among the pours that have a mix, its least chance is {chance} ({pour}).",
            chance=_in_words(of_designed),
            pour=_pours(tied),
        )
    if designs := [saving.design_chance for saving in tied if saving.design_chance]:
        yield Message(
            "design_chance",
            "By the same measure, the design's chance is {chance}. Its stated confidence also allows for the search, "
            "because the cheapest mix tends to lie where the model is too hopeful.",
            chance=_in_words(min(designs)),
        )


def _amount(value: float) -> str:
    return f"{abs(value):,.0f}" if abs(value) >= 100 else show_number(abs(value), 3)


def _about_amounts(comparison: Comparison, amounts: Amounts, annual_volume: float | None) -> Message:
    volume = phrase("a year's {volume:,.0f} m3", volume=annual_volume) if annual_volume else phrase("each m3")
    to_mass, unit = (annual_volume / 1000, "t") if annual_volume else (1, "kg")
    same_binder = comparison.current.plant.binder == comparison.plant.binder
    binder = comparison.plant.name_of("cement") if same_binder else phrase("binder")
    money = (amounts.money or 0) * (annual_volume or 1)
    parts = [
        (mass, phrase("{amount} {unit} of {what}", amount=_amount(mass * to_mass), unit=unit, what=what))
        for mass, what in ((amounts.cement, binder), (amounts.co2, "CO2e"))
    ]
    parts.append((money, phrase("{amount} in the currency of your prices", amount=_amount(money))))
    saved, added = (listing(words for value, words in parts if sign * value > 0) for sign in (1, -1))
    if saved and added:
        return Message(
            "mixed_saving",
            "In {volume}, the design saves {saved}, but adds {added}.",
            volume=volume,
            saved=saved,
            added=added,
        )
    if saved:
        return Message("saving", "In {volume}, the design saves {amounts}.", volume=volume, amounts=saved)
    if added:
        return Message("no_saving", "In {volume}, the design adds {amounts}.", volume=volume, amounts=added)
    return Message("no_saving", "In {volume}, the design saves nothing against the mix in use.", volume=volume)


def about_savings(comparison: Comparison, annual_volume: float | None) -> Message:
    if overall := comparison.overall:
        return _about_amounts(comparison, overall, annual_volume)
    return Message(
        "saving_unknown",
        "No overall or yearly saving is given, because these have no mix: {names}.",
        names=listing((gap.label for gap in comparison.gaps), 6, "; "),
    )


def doubts(comparison: Comparison) -> Iterator[Finding]:
    needs = dict.fromkeys(need for saving in comparison.savings for need in saving.pour.needs)
    if reason := next(filter(None, map(comparison.current.why_untested, needs)), ""):
        yield Finding(
            "current_untested",
            "The mix in use is outside the tested data, so its chance of passing is not known: {reason}.",
            field="current",
            reason=reason,
        )


def one_rate_for_two_binders(
    plant: Plant, own: Plant, prices: Collection[str], emissions: Collection[str]
) -> Iterator[Message]:
    """Say so where the saving counts two binders alike. `prices` and `emissions` are the names that were given."""
    if own.binder == plant.binder:
        return
    keys = [key for key in map(binder_key, (own.binder, plant.binder)) if key in binders_of(plant.mix)]
    facts = {"first": own.binder, "second": plant.binder, "key": keys[0] if keys else "cement"}
    if prices and set(keys).isdisjoint(map(binder_key, prices)):
        yield Message(
            "one_price_for_two",
            "That counts {first} and {second} at the same price.",
            "Give one of them its own, with {option.prices:{key}=VALUE}.",
            field=None,
            **facts,
        )
    if set(keys).isdisjoint(map(binder_key, emissions)):
        yield Message(
            "one_emission_for_two",
            "That counts the same CO2e for a kg of {first} and of {second}.",
            "Give one of them its own, with {option.emissions:{key}=VALUE}.",
            field=None,
            **facts,
        )
