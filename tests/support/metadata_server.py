"""Serves ml-metadata's own store over gRPC, since its package has no server.

It needs an older protobuf than teachback does, so another Python runs it.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from ml_metadata import MetadataStore, errors
from ml_metadata.proto import ConnectionConfig
from ml_metadata.proto import metadata_store_service_pb2 as messages

CODES = {code.value[0]: code for code in grpc.StatusCode}


def handler(store, method):
    def answer(request, context):
        response = getattr(messages, method.output_type.name)()
        try:
            store._call(method.name, request, response)
        except errors.StatusError as error:
            context.abort(CODES[error.error_code], str(error))
        return response.SerializeToString()

    parse = getattr(messages, method.input_type.name).FromString
    return grpc.unary_unary_rpc_method_handler(answer, parse)


if __name__ == "__main__":
    store = MetadataStore(ConnectionConfig(sqlite={"filename_uri": sys.argv[1]}))
    service = messages.DESCRIPTOR.services_by_name["MetadataStoreService"]
    handlers = {method.name: handler(store, method) for method in service.methods}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service.full_name, handlers)]
    )
    server.add_insecure_port(sys.argv[2])
    server.start()
    server.wait_for_termination()
