from support import toy_patients, toy_study

from causal_phantom.core.study import Step
from causal_phantom.generators.registry import make_generator
from causal_phantom.pipelines.generate.nodes import generate_patients


def test_the_default_number_of_rows_does_not_give_the_real_count_away():
    def released(people, rows=None):
        table = toy_patients(people)
        study = toy_study(table).model_copy(update={"attrition": [Step("Everyone", 0, people + 126)]})
        return len(generate_patients(make_generator("independent", 0).fit(table), study, rows, 0))

    assert [released(295), released(299), released(299, rows=251)] == [290, 290, 251]
