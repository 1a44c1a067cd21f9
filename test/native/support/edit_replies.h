#pragma once

#include "simulator/network.h"

namespace shim::sim {

// From now on, `edit` may change each reply to this kind of request.
template <class Request>
void edit_replies(Network& network, std::function<void(typename Request::Response&)> edit) {
  network.on_reply = [edit = std::move(edit)](const RequestHeader& header,
                                              Network::Packet& packet) {
    if (header.api != &Request::kApi) return;
    int32_t correlation_id = 0;
    typename Request::Response reply;
    open_response(packet, Request::kApi, header.version, correlation_id)(reply);
    edit(reply);
    Buffer frame;
    begin_response(frame, header)(reply);
    const Bytes edited = frame.bytes().subspan(kFrameSizeBytes);
    packet.assign(edited.begin(), edited.end());
  };
}

}  // namespace shim::sim
