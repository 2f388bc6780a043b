/* What a full disk and a late signal do to the file that a recording becomes. */
#include "check.h"
#include "machine/chunk_writer.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void add_samples(struct capture *capture, uint64_t count)
{
    struct chunk_writer writer = {.capture = capture,
                                  .header = {.word_size = 8, .ticks_per_second = 1000}};
    for (uint64_t time = 0; time < count; time++)
        chunk_writer_add(&writer, &(struct host_record){.type = SONDE_SAMPLE, .time = time});
    chunk_writer_close(&writer);
}

/* A limit on the size of files stands in for the disk. */
TEST(a_full_disk_leaves_whole_chunks)
{
    struct rlimit limit;
    struct capture capture;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && capture_open(&capture, NULL, NULL));
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, limit.rlim_max});
    add_samples(&capture, 10000);
    setrlimit(RLIMIT_FSIZE, &limit);

    struct sonde_profile *profile = capture_read(&capture, NULL, NULL);
    CHECK(capture.has_failed && profile);
    CHECK_EQUAL(sonde_profile_facts(profile)->chunks, 2);
    CHECK_EQUAL(sonde_profile_facts(profile)->damaged_chunks, 0);
    sonde_profile_close(profile);
    capture_close(&capture);
}

static volatile sig_atomic_t was_signalled;

static void note_signal(int number)
{
    was_signalled = number;
}

TEST(a_signal_waits_until_the_json_is_saved)
{
    char folder[] = "/tmp/capture-XXXXXX";
    CHECK(mkdtemp(folder));
    char *path = sonde_format("%s/run.json", folder);
    struct capture capture;
    CHECK(capture_open(&capture, path, NULL));
    add_samples(&capture, 10);
    signal(SIGTERM, note_signal);

    struct sonde_profile *profile = capture_read(&capture, NULL, NULL);
    raise(SIGTERM);
    CHECK(capture_save(&capture, profile, NULL) && !was_signalled);
    sonde_profile_close(profile);
    capture_close(&capture);
    CHECK(was_signalled);
    CHECK(unlink(path) == 0 && rmdir(folder) == 0);
    free(path);
}
