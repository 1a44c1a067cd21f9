#include "mock/listener.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "support/wire_samples.h"

namespace shim::mock {
namespace {

class Client {
 public:
  explicit Client(int32_t port) {
    const timeval patience{.tv_sec = 30};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<uint16_t>(port));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    connected_ = connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(socket_); }

  bool connected() const { return connected_; }

  void write(Bytes bytes) const {
    ASSERT_EQ(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }

  void ask(int32_t correlation_id) const {
    write(samples::request_frame(MetadataRequest{}, 9, correlation_id).bytes());
  }

  // The next reply's correlation id. Empty if the broker has closed the connection.
  std::optional<int32_t> next_reply() const {
    std::vector<uint8_t> bytes(kFrameSizeBytes);
    if (!read(bytes)) return std::nullopt;
    bytes.resize(load_big_endian<uint32_t>(bytes.data()));
    if (!read(bytes)) return std::nullopt;
    return load_big_endian<int32_t>(bytes.data());
  }

 private:
  bool read(std::vector<uint8_t>& bytes) const {
    const ssize_t size = recv(socket_, bytes.data(), bytes.size(), MSG_WAITALL);
    EXPECT_FALSE(size < 0 && errno == EAGAIN) << "The broker neither replied nor closed";
    return size == std::ssize(bytes);
  }

  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  bool connected_;
};

TEST(ThreadedMockListener, RepliesAndDisconnectsInRequestOrder) {
  Listener listener({});
  listener.with_cluster([](Cluster& cluster) {
    for (const Fault fault : {Fault{Code::NoError, 20}, Fault{}, Fault{Code::LocalTransport}}) {
      cluster.push_fault(1, kMetadata.key, fault);
    }
  });
  const Client client(listener.port(1));
  for (int32_t id = 1; id <= 3; id++) client.ask(id);
  EXPECT_EQ(client.next_reply(), 1);
  EXPECT_EQ(client.next_reply(), 2);
  EXPECT_EQ(client.next_reply(), std::nullopt);
}

TEST(ThreadedMockListener, ResumesAfterABacklogAndAfterThrottling) {
  Listener listener({});
  listener.with_cluster([](Cluster& cluster) {
    cluster.push_fault(1, kMetadata.key, {Code::NoError, 50});
    cluster.set_throttle(1, 5);
  });
  constexpr int32_t kCount = 1500;
  Buffer all;
  for (int32_t id = 0; id < kCount; id++) {
    const bool throttled = id >= kCount - 3;
    all.append((throttled ? samples::request_frame(ProduceRequest{}, 9, id)
                          : samples::request_frame(MetadataRequest{}, 9, id))
                   .bytes());
  }
  const Client client(listener.port(1));
  client.write(all.bytes());
  for (int32_t id = 0; id < kCount; id++) ASSERT_EQ(client.next_reply(), id);
}

TEST(ThreadedMockListener, GoesDownAndComesBackOnItsPort) {
  Listener listener({.broker_count = 2});
  const Client before(listener.port(1));
  before.ask(1);
  EXPECT_EQ(before.next_reply(), 1);
  EXPECT_EQ(listener.set_up(1, false), Code::NoError);
  EXPECT_EQ(before.next_reply(), std::nullopt);
  EXPECT_FALSE(Client(listener.port(1)).connected());
  EXPECT_TRUE(Client(listener.port(2)).connected());
  EXPECT_EQ(listener.set_up(kAllBrokers, true), Code::NoError);
  const Client after(listener.port(1));
  after.ask(2);
  EXPECT_EQ(after.next_reply(), 2);
  EXPECT_EQ(listener.set_up(3, false), Code::BrokerNotAvailable);
}

TEST(ThreadedMockListener, ClosesOnAnOversizedFrame) {
  Listener listener({});
  const Client client(listener.port(1));
  client.write(as_bytes("GET "));
  EXPECT_EQ(client.next_reply(), std::nullopt);
}

TEST(ThreadedMockListener, StopsWithAReplyPendingWhileOthersUseIt) {
  Listener listener({.broker_count = 2});
  listener.with_cluster([](Cluster& cluster) { cluster.set_rtt(1, 3'600'000); });
  const Client client(listener.port(1));
  client.ask(1);
  std::thread toggler([&] {
    for (bool up = false; listener.set_up(2, up) != Code::LocalDestroy; up = !up) {
      std::this_thread::yield();
    }
  });
  for (int64_t seen = 0; seen == 0; std::this_thread::yield()) {
    listener.with_cluster(
        [&](Cluster& cluster) { seen = cluster.request_count(1, kMetadata.key); });
  }
  listener.stop();
  toggler.join();
  EXPECT_EQ(client.next_reply(), std::nullopt);
}

}  // namespace
}  // namespace shim::mock
