import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SMALL

import rnnmt
from rnnmt import RnnmtError, Translator
from rnnmt.text.cleaning import clean


def test_the_model_has_learnt_the_grammar(translator, sources, references):
    assert rnnmt.score(translator.translate(sources), references)["bleu"].score > 60


def test_forced_scores_equal_beam_scores(translator, sources):
    bests = [each.hypotheses[0] for each in translator.search(sources)]
    forced = translator.rescore(sources, [best.text for best in bests])
    pairs = [(one, best) for one, best in zip(forced, bests, strict=True) if one.tokens == best.tokens]
    assert len(pairs) > 35
    for one, best in pairs:
        assert (one.logprob, sum(one.token_logprobs)) == pytest.approx((best.logprob,) * 2, abs=1e-3)
        assert best.score == pytest.approx(best.logprob / (len(best.tokens) + 1))


@pytest.mark.parametrize("options", [{"beam": 1}, {"shortlist": True}, {"search": "sample", "seed": 5}])
def test_a_translation_does_not_depend_on_its_neighbours(translator, sources, options):
    alone = [translator.translate([line], first_line=n, **options)[0] for n, line in enumerate(sources[:12])]
    assert translator.translate(sources, **options)[:12] == alone


def test_nbest_lists_are_distinct_ranked_and_begin_with_the_best(translator, sources):
    lists = translator.search(sources, nbest=4)
    assert [each.text for each in lists] == translator.translate(sources)
    assert max(len(each.hypotheses) for each in lists) == 4
    for each in lists:
        assert len({one.text for one in each.hypotheses}) == len(each.hypotheses)
        assert each.hypotheses == sorted(each.hypotheses, key=lambda one: -one.score)


def test_a_proven_result_is_never_worse_than_a_wide_beam(translator, sources):
    lines = sorted(sources, key=len)[:8]
    exact = translator.search(lines, search="exact", length_penalty=0, beam=1)
    for found, wide in zip(exact, translator.search(lines, beam=50, length_penalty=0), strict=True):
        assert found.proven and found.hypotheses[0].score >= wide.hypotheses[0].score - 1e-4
    assert translator.search(lines[:1], search="exact", search_budget=1)[0].proven is False


def test_the_seed_decides_the_sample(translator, sources):
    first, again, other = (translator.translate(sources, search="sample", seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert translator.translate(sources, search="sample", top_k=1) == translator.translate(sources, beam=1)


def test_an_ensemble_with_itself_or_with_no_weight_changes_nothing(model, other_model, translator, sources):
    expected = [each.hypotheses[0] for each in translator.search(sources)]
    for ensemble in (Translator.load(model, model), Translator.load([other_model, model], weights=[0, 2])):
        bests = [each.hypotheses[0] for each in ensemble.search(sources)]
        assert [best.text for best in bests] == [best.text for best in expected]
        assert [best.logprob for best in bests] == pytest.approx(
            [best.logprob for best in expected], abs=1e-4
        )


def test_an_ensemble_across_architectures_has_the_weighted_mean(model, other_model, sources):
    [found] = Translator.load(model, other_model, weights=[3, 1]).search(sources[:1])
    first, second = found.hypotheses[0].model_logprobs
    assert first != second
    assert found.hypotheses[0].logprob == pytest.approx(0.75 * first + 0.25 * second, abs=1e-3)


def test_models_with_other_vocabularies_are_refused_by_name(model, reverser):
    with pytest.raises(RnnmtError, match=f"{model} and {reverser('default')} cannot form an ensemble"):
        Translator.load(model, reverser("default"))


@pytest.mark.parametrize("precision", ["auto", "bfloat16", "int8"])
def test_fast_paths_give_nearly_the_same_text(model, translator, sources, precision):
    fast = Translator.load(model, precision=precision, device="cpu").translate(sources[:20])
    assert rnnmt.score(fast, translator.translate(sources[:20]))["bleu"].score > 90


def test_a_model_without_a_shortlist_still_translates(model, translator, sources, tmp_path):
    shutil.copytree(model, tmp_path / "bare", ignore=shutil.ignore_patterns("*-table.*", "checkpoint.*"))
    bare = Translator.load(tmp_path / "bare")
    assert bare.translate(sources) == Translator.load(model).translate(sources, shortlist=False)
    with pytest.raises(RnnmtError, match="--shortlist needs"):
        bare.translate(sources, shortlist=True)


@settings(max_examples=20)
@given(lines=st.lists(st.text(max_size=12) | st.sampled_from(["", " ", "▁", "A dog."]), max_size=5))
def test_every_line_gets_one_line_which_has_text_if_it_had(translator, lines):
    outputs = translator.translate(lines, beam=2)
    assert [len(output.splitlines()) for output in outputs] == [bool(clean(line)) for line in lines]


def test_the_length_limit_does_not_count_the_end_token(translator, sources):
    found = translator.search(sources, max_output_length=3)
    assert max(len(each.hypotheses[0].tokens) for each in found) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.translate("A dog."), "not one string"),
        (lambda t: t.translate(["A dog."], bean=2), "did you mean 'beam'"),
        (lambda t: t.translate(["A dog."], nbest=2), "call search"),
        (lambda t: t.rescore(["a", "b"], ["c"]), "2 sources, 1 targets"),
        (lambda t: t.align(["a"], ["b"], method="magic"), "--method must be"),
    ],
)
def test_mistakes_in_python_calls(translator, call, message):
    with pytest.raises(RnnmtError, match=message):
        call(translator)


def test_a_word_model_passes_over_unknown_words(reversal, tmp_path):
    rnnmt.train(data=reversal / "prepared", model=tmp_path / "m", steps=2, **SMALL)
    assert all(Translator.load(tmp_path / "m").translate(["a zebra", "ж"]))
