#include <cukiln/eigen.hpp>

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

using Matrix = cukiln::DeviceMatrix<float>;

TEST_CASE_FIXTURE(test::Project, "an expression is one launch, and its type one compile") {
  auto& driver = fake::reset();
  const test::LogCapture log(cukiln::LogLevel::info);
  const Matrix a(loader, 3, 5);
  const Matrix b(loader, 3, 5);
  for (const float factor : {2.0F, 3.0F}) {
    driver.kernel = [&](void** params) {
      CHECK(fake::param<std::size_t>(params, 0) == 15);
      CHECK(fake::param<const float*>(params, 3) == b.data());
      CHECK(fake::param<float>(params, 4) == factor);
    };
    Matrix c(loader);
    c = a.cwiseProduct(b) + factor * a;
    CHECK(c.cols() == 5);
  }
  CHECK(driver.work.size() == 2);
  CHECK(log.count("compiling") == 1);
  fake::reset();
}

TEST_CASE_FIXTURE(test::Scratch, "an expression that cannot run on the device does not compile") {
  write("bad.cpp", R"(#include <cukiln/eigen.hpp>
    using M = cukiln::DeviceMatrix<float>;
    void fine(M& a) { a = a + a; }
    void product(M& a) { a = a * a; }
    void transpose(M& a) { a = a.transpose(); }
    void host(M& a, Eigen::MatrixXf h) { a = a + h; }
    void lambda(M& a) { a = a.unaryExpr([](float x) { return x; }); }
    float reduce(M& a) { return a.sum(); }
    void power(cukiln::DeviceMatrix<long>& a) { a = a.array().pow(a.array()); })");
  const auto result = test::run(*this, "'" CXX "' -std=c++20 -fsyntax-only -I'" SOURCE_DIR
                                       "/include' -isystem '" EIGEN_DIR "' bad.cpp");
  test::check_has(result.err,
                  {"bad.cpp:4:", "bad.cpp:5:", "bad.cpp:6:", "bad.cpp:7:", "bad.cpp:8:",
                   "bad.cpp:9:", "coefficient-wise expressions", "cannot run on the device"});
  CHECK(!test::has(result.err, "bad.cpp:3:"));
}
