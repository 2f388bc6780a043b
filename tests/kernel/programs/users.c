/* Users and permissions. Starts as root, in an empty folder. */
#include "common.h"

#include <sys/reboot.h>

#define USER 100
#define OTHER 200

/* Run again with $SHOW_USER set, this program exits with its effective user. */
__attribute__((constructor)) static void show_user(void)
{
    if (getenv("SHOW_USER"))
        _exit((int)geteuid());
}

static void become(unsigned user)
{
    CHECK(setgid(user) == 0 && setuid(user) == 0);
}

CHILD_TEST(root_is_given_up_for_good, 0)
{
    become(USER);
    CHECK(getuid() == USER && geteuid() == USER && getegid() == USER);
    CHECK_ERROR(setuid(0), EPERM);
    CHECK_ERROR(seteuid(0), EPERM);
    CHECK_ERROR(setgid(0), EPERM);
    CHECK_ERROR(kill(getppid(), 0), EPERM);
    CHECK_ERROR(reboot(RB_POWER_OFF), EPERM);
    CHECK_ERROR(open("/sys/kernel/fail_allocation", O_WRONLY), EACCES);
}

CHILD_TEST(the_saved_user_comes_back, 0)
{
    CHECK(setresuid(USER, OTHER, 0) == 0 && seteuid(USER) == 0 && seteuid(0) == 0);
    uid_t real, effective, saved;
    CHECK(getresuid(&real, &effective, &saved) == 0 && real == USER && !effective && !saved);
}

CHILD_TEST(modes_are_enforced, 0)
{
    umask(0);
    CHECK(mkdir("closed", 0700) == 0 && mkdir("fixed", 0755) == 0 && mkdir("sticky", 01777) == 0);
    write_text("closed/file", "", 0666);
    write_text("fixed/secret", "", 0600);
    write_text("fixed/group", "ours", 0640);
    write_text("sticky/roots", "", 0666);
    CHECK_EQUAL(chown("fixed/group", 0, USER), 0);
    become(USER);
    CHECK_TEXT(text_of("fixed/group"), "ours");
    CHECK_ERROR(open("fixed/group", O_WRONLY), EACCES);
    CHECK_ERROR(open("fixed/secret", O_RDONLY), EACCES);
    CHECK_ERROR(open("closed/file", O_RDONLY), EACCES);
    CHECK_ERROR(open("fixed/new", O_CREAT | O_WRONLY, 0644), EACCES);
    CHECK_ERROR(unlink("fixed/secret"), EACCES);
    CHECK_ERROR(unlink("sticky/roots"), EPERM);
    CHECK_ERROR(chmod("fixed/secret", 0666), EPERM);
    write_text("sticky/mine", "", 0644);
    CHECK_ERROR(chown("sticky/mine", 0, 0), EPERM);
    CHECK_EQUAL(unlink("sticky/mine"), 0);
}

CHILD_TEST(a_set_id_program_runs_as_its_owner, W_EXITCODE(OTHER, 0))
{
    size_t size;
    const char *image = own_image(&size);
    write_file("set-id", image, size, 0755);
    CHECK(chown("set-id", OTHER, OTHER) == 0 && chmod("set-id", 04755) == 0);
    become(USER);
    execve("set-id", (char *[]){"set-id", NULL}, (char *[]){"SHOW_USER=1", NULL});
}

CHILD_TEST(any_change_clears_set_id, 0)
{
    static const char *const names[] = {"written", "emptied", "resized"};
    for (int i = 0; i < 3; i++) {
        write_text(names[i], "old", 0);
        CHECK_EQUAL(chmod(names[i], 04777), 0);
    }
    become(USER);
    CHECK_EQUAL(write(open("written", O_WRONLY), "new", 3), 3);
    CHECK(open("emptied", O_WRONLY | O_TRUNC) >= 0);
    CHECK_EQUAL(ftruncate(open("resized", O_WRONLY), 1), 0);
    for (int i = 0; i < 3; i++) {
        struct stat info;
        CHECK_EQUAL(stat(names[i], &info), 0);
        CHECK_EQUAL(info.st_mode, S_IFREG | 0777);
    }
}
