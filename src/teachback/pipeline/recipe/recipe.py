"""The recipe of Hendy et al. 2021. Every rendering of the pipeline starts from this graph.

A step that params.yaml switches off adds no stage, and gives None or nothing.
"""

from teachback.config.schema import Config
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.curve_steps import learning_curves
from teachback.pipeline.recipe.data_steps import prepare_data
from teachback.pipeline.recipe.decode_steps import DecodeSteps
from teachback.pipeline.recipe.model_steps import ModelSteps
from teachback.pipeline.recipe.outside_steps import OutsideSteps
from teachback.pipeline.recipe.score_steps import score_and_report


def build_graph(config: Config) -> Graph:
    graph = Graph(config.trial)
    outside = OutsideSteps(graph, config).systems()
    data = prepare_data(graph, config)
    outside |= OutsideSteps(graph, config).language_models(data.bitext_of, data.all_text)
    train = ModelSteps(graph, config, data, outside)
    decode = DecodeSteps(graph, config, data, outside)
    directions = config.data.primary_directions

    baseline = {direction: train.baseline(direction) for direction in directions}
    control = {direction: train.control(direction) for direction in directions}

    multilingual = {objective: train.multilingual(objective) for objective in config.objectives}
    teacher = decode.select_teacher(multilingual)

    # The paper has two rounds: BT1 trains teacher-bt1, whose BT2 goes to the students.
    teachers, bt = [teacher], decode.back_translate(teacher, 1)
    for number in range(1, config.bt_rounds):
        teacher = train.next_teacher(teacher, bt, number)
        teachers.append(teacher)
        bt = decode.back_translate(teacher, number + 1)

    for direction in directions:
        kd = decode.distil(direction, decode.teacher_for_kd(direction, teacher))
        bt2 = bt.get(direction, [])
        sweep = train.students(direction, baseline[direction], teacher, kd.shards, bt2)
        student = decode.select_student(direction, sweep)

        rescoring = decode.rescoring(direction, teacher, student, bt2)
        distilled = None
        if config.distillation.from_rescoring:
            kd = decode.distil(direction, rescoring)
            distilled = train.distilled(direction, rescoring, kd.shards, bt2)
        hypotheses = decode.hypotheses(direction, teacher, kd.of_bitext, student)
        combination = train.combiner(direction, teacher, *hypotheses) if hypotheses else None

        cheapest_first = {
            "baseline": baseline[direction],
            "control": control[direction],
            "distilled": distilled,
            "student": student,
            **dict(zip(config.teachers, teachers, strict=False)),
            "rescoring": rescoring,
            "combination": combination,
        }
        decode.select_final(direction, cheapest_first)

    learning_curves(graph, config, data)
    score_and_report(graph, config, data, outside)
    return graph
