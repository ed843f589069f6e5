// The libraries hold the paths at which they were installed, which a packaged program has left behind.
#pragma once

namespace freshet::net {

// Points the libraries at certificates, time zones and login plugins: the environment's, else the machine's, else the
// package's. It sets variables, so call it before any thread starts.
void locate_installation();

}  // namespace freshet::net
