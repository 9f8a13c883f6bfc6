"""Common given names and surnames, mostly of the United States and Britain, without those that are everyday words."""

COMMON_NAMES = frozenset(
    """
    james john robert michael william david richard joseph thomas charles daniel matthew anthony paul steven andrew
    kevin brian george jose carlos christopher donald joshua kenneth timothy ronald edward jason jeffrey ryan jacob
    gary nicholas eric jonathan stephen larry justin scott brandon benjamin samuel gregory alexander patrick raymond
    jack dennis jerry tyler aaron adam nathan henry douglas zachary peter kyle ethan walter noah jeremy keith roger
    terry gerald harold sean carl arthur lawrence dylan jesse bryan billy joe bruce gabriel logan albert alan juan
    wayne elijah roy vincent ralph eugene russell louis philip oliver harry liam lucas luis miguel pedro ahmed ali
    mohammed muhammad omar hassan wei raj amit hans pierre ivan tom bob jim
    mary patricia jennifer linda elizabeth barbara susan jessica sarah karen nancy lisa margaret sandra ashley emily
    maria anna laura emma betty kimberly donna michelle carol amanda dorothy melissa deborah stephanie rebecca sharon
    cynthia kathleen amy angela shirley brenda pamela nicole helen samantha katherine christine debra rachel carolyn
    janet catherine heather diane ruth julie olivia joyce victoria kelly lauren christina joan evelyn judith megan
    andrea cheryl hannah jacqueline martha gloria teresa ann sara frances kathryn janice jean abigail alice julia judy
    sophia denise doris marilyn danielle beverly isabella theresa diana natalie charlotte marie jane anne sophie
    fatima aisha priya mei sofia elena ana carmen rosa claire ingrid
    smith johnson williams jones garcia miller davis rodriguez martinez hernandez lopez gonzalez wilson anderson
    taylor moore jackson martin lee perez thompson harris sanchez clark lewis robinson nguyen patel kim chen wang
    ramirez allen wright torres flores adams nelson rivera campbell mitchell carter roberts gomez phillips evans
    turner diaz parker cruz edwards collins reyes stewart morris morales murphy rogers gutierrez ortiz morgan cooper
    peterson bailey kaur howard ramos cox richardson watson chavez bennett mendoza ruiz hughes alvarez castillo
    sanders myers ross jimenez powell jenkins perry sullivan coleman henderson barnes gonzales fisher vasquez simmons
    romero patterson hamilton graham reynolds griffin wallace moreno davies clarke harrison khan singh kumar shah
    sharma li zhang liu yang wu tran wong cohen schmidt muller schneider rossi silva santos novak kowalski okafor
    tanaka sato o'brien o'connor macdonald mcdonald
    """.split()
)
