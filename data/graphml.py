"""A result as a networkx graph, and as GraphML for Gephi, Cytoscape and yEd."""

import io
import re

import networkx as nx

from causal_core.graph import Graph

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(graph: Graph) -> nx.DiGraph:
    network = nx.DiGraph(method=graph.settings.method, max_lag=int(graph.max_lag))
    network.add_nodes_from(graph.names)
    for edge in graph.edges.drop(columns=["verdict", "reason"]).to_dict("records"):
        network.add_edge(edge.pop("cause"), edge.pop("effect"), weight=edge["strength"], **edge)
    return network


def graphml_bytes(graph: Graph) -> bytes:
    """A control character, which XML cannot hold, is spelled out as in Python: ``\\x07``."""
    spelled = {
        name: _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], name) for name in graph.names
    }
    network = nx.relabel_nodes(to_networkx(graph), spelled)
    for _, _, edge in network.edges(data=True):
        edge["partner"] = spelled.get(edge["partner"], "")
    nx.set_node_attributes(network, {name: name for name in network}, "label")
    content = io.BytesIO()
    nx.write_graphml_xml(network, content, named_key_ids=True)
    return content.getvalue()
