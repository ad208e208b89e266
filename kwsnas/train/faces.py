"""The trainable face of each operator."""

from collections.abc import Callable, Mapping

from kwsnas.graph.attention import Attention, LayerNorm
from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Operator
from kwsnas.graph.operators import Convolution, Depthwise, Mean, Spread
from kwsnas.graph.recurrence import Gru, Lstm, Recall
from kwsnas.train.attention_faces import AttentionFace, NormFace
from kwsnas.train.face import Face
from kwsnas.train.linear_faces import MeanFace, SpreadFace, WeightedFace
from kwsnas.train.recurrent_faces import GruFace, LstmFace, OutputFace

FACES: Mapping[type[Operator], Callable[[Layer], Face]] = {
    Convolution: WeightedFace,
    Depthwise: WeightedFace,
    Mean: MeanFace,
    Spread: SpreadFace,
    LayerNorm: NormFace,
    Attention: AttentionFace,
    Recall: OutputFace,
    Lstm: LstmFace,
    Gru: GruFace,
}
