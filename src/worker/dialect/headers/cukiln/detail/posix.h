// The types of <sys/types.h> that nvcc supplies unasked, for a file that turns out to name one.
#pragma once
typedef int clockid_t;
typedef unsigned long dev_t;
typedef unsigned int gid_t;
typedef unsigned int id_t;
typedef unsigned long ino_t;
typedef int key_t;
typedef long loff_t;
typedef unsigned int mode_t;
typedef long off64_t;
typedef int pid_t;
typedef unsigned long pthread_t;
typedef long suseconds_t;
typedef long time_t;
typedef unsigned int uid_t;
typedef unsigned int useconds_t;
