from .annotation import read_genes as read_genes
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import DataWarning as DataWarning
from .errors import InputError as InputError
from .expression.analysis import analyze_expression as analyze_expression
from .expression.result import ExpressionResult as ExpressionResult
from .graph import Graph as Graph
from .model.estimator import HSGMRFRegressor as HSGMRFRegressor
from .model.estimator import load_fit as load_fit
from .model.validation.comparison import Comparison as Comparison
from .model.validation.plan import compare_priors as compare_priors
from .prediction import predict as predict
from .qtl.genotypes.cross import Cross as Cross
from .qtl.genotypes.panel import Panel as Panel
from .qtl.genotypes.panel import read_panel as read_panel
from .qtl.joint.mapping import map_joint as map_joint
from .qtl.joint.result import JointResult as JointResult
from .qtl.many_traits import map_traits as map_traits
from .qtl.many_traits import write_report as write_report
from .qtl.mapping import map_qtl as map_qtl
from .qtl.probabilities import FounderCross as FounderCross
from .qtl.reading.crosses import read_cross as read_cross
from .qtl.result import QTLResult as QTLResult
from .spectra.analysis import analyze_spectra as analyze_spectra
from .spectra.result import SpectraResult as SpectraResult
from .tabular.analysis import TableResult as TableResult
from .tabular.analysis import fit_table as fit_table

__all__: list[str]
__version__: str
