"""The recipe of Hendy et al. 2021. Every rendering of the pipeline starts from this graph."""

from teachback.config.schema import Config
from teachback.pipeline.data_steps import prepare_data
from teachback.pipeline.graph import Graph
from teachback.pipeline.model_steps import ModelSteps
from teachback.pipeline.score_steps import score_and_report
from teachback.pipeline.source_steps import SourceSteps


def build_graph(config: Config) -> Graph:
    graph = Graph()
    imported = SourceSteps(graph, config).ingest_systems()
    data = prepare_data(graph, config)
    steps = ModelSteps(graph, config, data, imported)
    primary, every_direction = config.data.primary_directions, config.data.directions

    baseline = {direction: steps.baseline(direction) for direction in primary}

    multilingual = {name: steps.multilingual(name) for name in config.multilingual.objectives}
    teacher = steps.select_teacher(multilingual)

    bt1 = {direction: steps.back_translate("bt1", teacher, direction) for direction in primary}
    teacher_bt1 = steps.teacher_bt1(teacher, bt1)

    student, combination, final = {}, {}, {}
    for direction in primary:
        bt2 = steps.back_translate("bt2", teacher_bt1, direction)
        kd = steps.translate_bitext("kd", teacher_bt1, direction)

        sweep = {
            ratio: steps.student(direction, baseline[direction], kd, ratio, bt2)
            for ratio in config.student.kd_ratios
        }
        student[direction] = steps.select_student(direction, sweep)

        # KD is the teacher's hypotheses on the bitext already.
        hypotheses = steps.translate_bitext("hypotheses", student[direction], direction)
        combination[direction] = steps.combine(
            direction, teacher_bt1, kd, student[direction], hypotheses
        )

        cheapest_first = {
            "baseline": baseline[direction],
            "student": student[direction],
            "teacher-bt1": teacher_bt1,
            "combination": combination[direction],
        }
        final[direction] = steps.select_final(direction, cheapest_first)

    graph.systems = {
        "baseline": baseline,
        **{name: dict.fromkeys(every_direction, model) for name, model in multilingual.items()},
        "teacher-bt1": dict.fromkeys(every_direction, teacher_bt1),
        "student": student,
        "combination": combination,
        "final": final,
    }
    for name, system in imported.items():
        if scored := {each: system[each] for each in every_direction if each in system}:
            graph.systems[name] = scored
    score_and_report(graph, config, data)
    return graph
