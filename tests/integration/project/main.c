/* A user's firmware with two models. Each is checked by its own self-test, under another name. */
int first_self_test(void);
int second_self_test(void);

int main(void)
{
#ifdef __ARM_FP
    *(volatile unsigned *)0xE000ED88u |= 0xFu << 20; /* CPACR: turns the FPU on */
#endif
    return first_self_test() | second_self_test();
}
